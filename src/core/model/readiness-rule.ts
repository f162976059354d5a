type Scalar = string | number | boolean;

/** Paths as plans print them, each with the value that it must have, or a list of those that it may have. */
export type FieldValues = Record<string, Scalar | Scalar[]>;

/** Says when the objects of a kind are ready. It replaces keelson's built-in rules for that kind. */
export interface ReadinessRule {
  /** As `Cluster`, or with its API group as `Cluster.postgresql.cnpg.io`. */
  kind: string;
  /** Default: every object of the kind. */
  name?: string;
  /** It is ready when all of these hold. `{}` means that it is not waited for. */
  ready: FieldValues;
  /** It has failed when all of these hold, which ends the wait at once. Default: never. */
  failed?: FieldValues;
}
