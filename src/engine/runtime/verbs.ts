export type Verb = 'diff' | 'apply' | 'sync' | 'destroy' | 'rollback';
