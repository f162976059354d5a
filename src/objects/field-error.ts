export interface FieldError {
  code: 'unknown-field' | 'wrong-type' | 'invalid-object';
  /** As the server writes it. */
  field?: string;
  message: string;
}
