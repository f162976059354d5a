// Reads the server's answer to a dry run that it refused.
import { type ApiError, isApiError, isOutage } from '../../kube/api-error.js';
import type { FieldError } from '../../objects/field-error.js';

export type Refusal =
  /** The object does not fit its kind's schema. */
  | { type: 'malformed'; fieldErrors: FieldError[] }
  /** It fails validation, as a new object or as a change of the old one. */
  | { type: 'invalid'; fieldErrors: FieldError[] }
  | { type: 'repeated-key' | 'no-rights' | 'no-namespace' | 'missing' | 'conflict' }
  /** An admission webhook is down, or takes no dry runs. That says nothing about the object. */
  | { type: 'no-answer' }
  /** The server was not asked, since it might have stored the object. */
  | { type: 'no-dry-run' }
  | { type: 'denied' };

const MAX_MESSAGE_LENGTH = 300;
/** Policies and webhooks choose their own status and words, which may be those of the server's validation. */
const DENIAL =
  /^admission webhook "[^"]*" denied the request|^\S+ (?:"[^"]*" )?is forbidden: ValidatingAdmissionPolicy /;
/** For an apply that would create, older servers give only the authorizer's reason, which with RBAC is mostly empty. */
const NO_RIGHTS = / cannot (?:create|patch|update|delete) resource |^\S+ "[^"]*" is forbidden:(?: RBAC: |\s*$)/;

/** Whether the server has looked at the request and refused it. An overloaded server has not. */
export function isRefusal(error: unknown): error is ApiError {
  return isApiError(error) && error.status !== 429 && error.status <= 500 && !isOutage(error);
}

export function refusalOf({ status, serverMessage: message, causes, details }: ApiError): Refusal {
  if (DENIAL.test(message)) return { type: 'denied' };
  if (/failed calling webhook|does not support dry run/.test(message)) return { type: 'no-answer' };
  if (status === 403 && NO_RIGHTS.test(message)) return { type: 'no-rights' };
  if (status === 404 && details.kind === 'namespaces') return { type: 'no-namespace' };
  if (status === 404) return { type: 'missing' };
  if (status === 409) return { type: 'conflict' };
  const fieldErrors = decodingErrors(message);
  if (fieldErrors.length > 0) return { type: 'malformed', fieldErrors };
  if (status === 500 && message.includes('duplicate entries for key')) return { type: 'repeated-key' };
  if (status !== 422) return { type: 'denied' };
  const findings = causes.length > 0 ? causes : [{ reason: '', field: '', message }];
  return {
    type: 'invalid',
    fieldErrors: findings
      // The server adds this remark when a custom resource has a value of the wrong type.
      .filter((cause) => !cause.message.includes('some validation rules were not checked'))
      .map(({ reason, field, message: text }) => ({
        code: reason === 'FieldValueTypeInvalid' ? 'wrong-type' : 'invalid-object',
        field: field === '' || field === '<nil>' ? undefined : field,
        message: withoutDump(text),
      })),
  };
}

function decodingErrors(message: string): FieldError[] {
  const unknown = (field: string | undefined): FieldError => ({
    code: 'unknown-field',
    field,
    message: 'unknown field',
  });
  if (message.includes('failed to create typed patch object')) {
    return [...message.matchAll(/(?:\): |\n\s*)(\.\S.*?): (.*)/g)].flatMap(([, field, text = '']): FieldError[] => {
      if (text.includes('duplicate entries for key')) return [];
      if (text.includes('field not declared in schema')) return [unknown(field)];
      // The rest of the message is the value in Go's notation.
      return [{ code: 'wrong-type', field, message: text.replace(/, got .*/, '').replace(' (int or float)', '') }];
    });
  }
  // The answer to a patch starts with the whole patched object, so only its end is read.
  const strict = message.lastIndexOf('strict decoding error: ');
  if (strict >= 0) return [...message.slice(strict).matchAll(/unknown field "([^"]+)"/g)].map(([, at]) => unknown(at));
  const mistyped = /cannot unmarshal \w+.*? into Go struct field \w*\.(\S+) of type (\S+)$/.exec(message.slice(-1000));
  if (mistyped) return [{ code: 'wrong-type', field: mistyped[1], message: `expected ${mistyped[2]}` }];
  const unreadable = /(quantities must match the regular expression|unable to parse quantity|illegal base64 data).*$/;
  const [text] = unreadable.exec(message.slice(-1000)) ?? [];
  return text ? [{ code: 'wrong-type', message: text }] : [];
}

/** A long value is left out and not shortened, because masking would not recognise half a secret. */
function withoutDump(message: string): string {
  if (message.length <= MAX_MESSAGE_LENGTH || !message.startsWith('Invalid value: ')) return message;
  const end = Math.max(...['}: ', '": ', ']: '].map((mark) => message.lastIndexOf(mark)));
  return end < 0 ? message : message.slice(end + 3);
}
