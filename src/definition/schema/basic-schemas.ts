import * as v from 'valibot';
import { anyMap } from './validate.js';

export const anyText = v.string('a string');
export const text = v.pipe(anyText, v.nonEmpty('a string that is not empty'));
export const flag = v.boolean('true or false');

export const listOf = <Item extends v.GenericSchema>(item: Item) => v.array(item, 'a list');

export const mapOf = <Value extends v.GenericSchema>(value: Value) => v.pipe(anyMap, v.record(v.string(), value));

export const oneOf = <const Choices extends string[]>(...choices: Choices) =>
  v.picklist(choices, choices.map((choice) => `"${choice}"`).join(' or '));

/** Checks only that it is a function. Its result is checked when it is called. */
export const callback = <Argument>() =>
  v.custom<(argument: Argument) => unknown>((value) => typeof value === 'function', 'a function');

/** Makes each entry optional. */
export function optional<const Entries extends v.ObjectEntries>(entries: Entries) {
  return v.partial(v.object(entries)).entries;
}
