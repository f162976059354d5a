export interface ValueRead {
  path: string[];
  /** Whether the template prints or loops over the whole value, so that any key in it has an effect. */
  whole: boolean;
}

const REFERENCE = /\.Values((?:\.\w+)+)/g;
const TAKES_WHOLE =
  /\b(to(Yaml|Json|Toml|PrettyJson|RawJson)\w*|range|merge\w*|mustMerge\w*|omit|pick|keys|index|get|dig|hasKey|deepCopy)\b|"values?"/;
const LOOK_AROUND = 200;
const WRITES_DOT = /\b(to(Yaml|Json)|range[^}]*|"value") [.$]\w*[\s)|,]|\. \| to(Yaml|Json)/;
const FIELD_OF_DOT = /(?<=[\s(])\.([a-z]\w*)/g;

/** Finds each `.Values.a.b` in templates. This shows values that values.yaml lacks, or has only in a comment. */
export function findValueReads(templates: readonly string[]): ValueRead[] {
  return templates.flatMap((text) =>
    [...text.matchAll(REFERENCE)].flatMap(({ 0: reference, 1: keys = '', index }): ValueRead[] => {
      const path = keys.slice(1).split('.');
      const before = text.slice(Math.max(index - LOOK_AROUND, 0), index).replace(/^.*\{\{/s, '');
      const [after = '', ...following] = text.slice(index + reference.length, index + LOOK_AROUND * 2).split('}}');
      // After `with` or an assignment, the value is usually used in the next few actions.
      const handedTo = /\bwith\s|:=/.test(before) ? following.slice(0, 3).join() : '';
      const fields = [...handedTo.matchAll(FIELD_OF_DOT)].map(([, key = '']) => ({
        path: [...path, key],
        whole: false,
      }));
      return [{ path, whole: TAKES_WHOLE.test(before + after) || WRITES_DOT.test(handedTo) }, ...fields];
    }),
  );
}
