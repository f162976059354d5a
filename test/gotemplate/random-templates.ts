import fc from 'fast-check';
import { builtins } from '../../src/gotemplate/builtins.js';
import { type GoFunction, sprig } from '../../src/gotemplate/index.js';

const oneOf = (words: string) => fc.constantFrom(...words.split(' '));
const joined = (piece: fc.Arbitrary<string>, maxLength: number, separator = '') =>
  fc.array(piece, { maxLength }).map((pieces) => pieces.join(separator));
const sequence = (...parts: (fc.Arbitrary<string> | string)[]) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join(''));

/** Left out: what differs between two runs of Helm, what is slow, and what Helm replaces or `helm lint` ignores. */
const UNSTABLE =
  /^(rand|gen|uuid|shuffle|now|ago|date|html.+|bcrypt|htpasswd|encrypt|derive|fromJson|keys|values|fail|getHost|mustDate|must_)/;
const functions = Object.entries({ ...builtins, ...sprig }).filter(([name]) => !UNSTABLE.test(name));

const text = joined(
  fc.oneof(oneOf('a b A B Z 0 1 9 - _ . , / : = é É ß 😀 \\n \\t \\" \\\\ $ % + * < &'), fc.constant(' ')),
  9,
);
const strings = fc.oneof(sequence('"', text, '"'), oneOf('.s .blank .wide "a" "1" "1.5" "1.2.3" "YQ==" "2h" ","'));
const ints = fc.integer({ min: -3, max: 12 }).map(String);
const floats = fc.oneof(
  oneOf('.n .half .million .tiny .zero 0.5 2.5 -1.5 1e21 123456.789 0.000012345'),
  fc.double({ min: -1e9, max: 1e9, noNaN: true }).map((value) => value.toExponential()),
);
const scalars = fc.oneof(
  strings,
  ints,
  floats,
  oneOf('true false nil .nope .nothing (.nope) (int64\t7) 9007199254740993'),
);

const { call } = fc.letrec<Record<'call' | 'anything' | 'list' | 'map', string>>((tie) => {
  const byType = (type: string): fc.Arbitrary<string> => {
    const fitting = { string: strings, int: ints, float64: floats, bool: oneOf('true false'), map: tie('map') }[type];
    return fitting ? fc.oneof({ arbitrary: fitting, weight: 15 }, tie('anything')) : tie('anything');
  };
  const callOf = ([name, { fixed, variadic }]: [string, GoFunction]) =>
    sequence(
      name,
      ...fixed.map((type) => sequence(' ', byType(type))),
      ' ',
      variadic ? joined(byType(variadic), 3, ' ') : '',
    );
  const nested = { maxDepth: 3, depthIdentifier: 'value' };
  return {
    call: fc.constantFrom(...functions).chain(callOf),
    anything: fc.oneof(nested, scalars, scalars, tie('list'), tie('map'), sequence('(', tie('call'), ')')),
    list: fc.oneof(nested, oneOf('.list .none (until\t3)'), sequence('(list ', joined(tie('anything'), 3, ' '), ')')),
    map: fc.oneof(
      nested,
      oneOf('.bare dict'),
      sequence('(dict ', joined(sequence(oneOf('"a" "b"'), ' ', tie('anything')), 3, ' '), ')'),
    ),
  };
});

/** One call of any function, mostly with arguments of the right types. */
export const calls = sequence('{{ $v := ', call, ' }}{{ typeOf $v }} {{ $v }}');

const directive = sequence(
  '%',
  joined(
    oneOf('+ - # 0 \t').map((flag) => flag.replace('\t', ' ')),
    2,
  ),
  oneOf('   3 12 * [1]'),
  oneOf('   .0 .2 .9 .'),
  oneOf('v v s d q x X o b c U e f g G t T z'),
);
export const formats = sequence(
  '{{ printf "',
  directive,
  '|',
  directive,
  '" ',
  joined(fc.oneof(scalars, oneOf('.list .map')), 3, ' '),
  ' }}',
);

export const words = sequence(
  '{{ ',
  oneOf(
    'snakecase kebabcase camelcase title untitle swapcase initials wrap\t3 wrapWith\t2\t"|" abbrevboth\t5\t7 clean dir base',
  ),
  ' (print "',
  text,
  '" "',
  text,
  '") }}',
);

const version = sequence(oneOf('0 1 2 v1'), oneOf(' .0 .2 .0.0 .0.3 .2.0 .2.3'), oneOf('    -0 -a -a.1 +m'));
const comparison = sequence(
  oneOf(' = != > < >= <= => ~ ~> ^'),
  fc.oneof(version, version, oneOf('* x 1.x 0.x 1.2.x 0.0.* *-0 1.x.3')),
);
export const constraints = fc.oneof(
  comparison,
  comparison,
  sequence(comparison, fc.constantFrom(' ', ', ', ' || ', ' - ', ',', ' ,'), comparison),
);
export const versionChecks = fc
  .tuple(constraints, fc.array(version, { minLength: 8, maxLength: 8 }))
  .map(([constraint, versions]) => versions.map((one) => `{{ semverCompare "${constraint}" "${one}" }}`).join(' '));

const pattern = joined(oneOf('a b é . * + ? *? | (a) (b|) (?i) ^ $ \\\\b \\\\w \\\\s [^a] [a-z] {2} (?:a*)'), 4);
export const patterns = sequence(
  '{{ $p := "',
  pattern,
  '" }}{{ $s := "',
  text,
  '" }}{{ regexReplaceAll $p $s "<$0$1>" }}{{ regexSplit $p $s ',
  ints,
  ' | toJson }}{{ regexFindAll $p $s -1 | toJson }}',
);

const action = (...parts: (fc.Arbitrary<string> | string)[]) =>
  sequence(fc.constantFrom('{{', '{{ ', '{{- '), ...parts, fc.constantFrom('}}', ' }}', ' -}}'));
const operand = fc.oneof(
  oneOf('. $a $b $.s $.list $.map $.nope $.map.a (.).a 0 1 2 "" "x"'),
  oneOf('(not\t.) (or\t$a\t$b) (list\t$a\t.)'),
);
const iterable = oneOf('$.list $.map $.none $.nope 2 (list\t$a\t$b)');

export const { blocks } = fc.letrec<Record<'blocks' | 'body' | 'statement', string>>((tie) => {
  const rest = sequence(tie('body'), fc.oneof(fc.constant(''), sequence(action('else'), tie('body'))), action('end'));
  const jump = fc.oneof(
    fc.constant(''),
    sequence(action('if ', operand), action(oneOf('break continue')), action('end')),
  );
  return {
    blocks: sequence('{{ $a := 0 }}{{ $b := "b" }}', tie('body'), '{{ $a }}{{ $b }}'),
    body: joined(tie('statement'), 4),
    statement: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(fc.constantFrom(' ', '\n', ' t '), action(operand), action(oneOf('$a $b'), oneOf('\t=\t :='), operand)),
      action(operand),
      sequence(action(oneOf('if with'), ' ', oneOf('  $a:= $b\t='), operand), rest),
      sequence(action('range ', oneOf(' $a:= $a,$b:= $a\t='), iterable), jump, rest),
    ),
  };
});

/** Mostly no valid template at all. */
export const tokenSoup = sequence(
  '{{',
  joined(
    fc.oneof(
      fc.constant(' '),
      fc.constant(' '),
      oneOf('}}{{ - . .s $ $a := = , ( ) | 1 0x e _ "a" " ` \' /* */ if else end range with print nil é \n }}'),
    ),
    7,
  ),
  '}}',
);
