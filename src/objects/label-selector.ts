import { getOwn, type JsonObject, objectAt, objectsAt } from '../core/data/json.js';

/** Whether an object's label selector matches these labels. A missing selector matches all labels. */
export function matchesSelector(selector: JsonObject | undefined, labels: Record<string, string>): boolean {
  const meets = ({ key, operator, values }: JsonObject) => {
    const value = getOwn(labels, String(key));
    const isListed = value !== undefined && Array.isArray(values) && values.includes(value);
    if (operator === 'In' || operator === 'NotIn') return isListed === (operator === 'In');
    return (value !== undefined) === (operator === 'Exists');
  };
  return (
    Object.entries(objectAt(selector, 'matchLabels') ?? {}).every(([key, value]) => getOwn(labels, key) === value) &&
    objectsAt(selector, 'matchExpressions').every(meets)
  );
}
