export interface ActivityView {
  show(activity: Activity, text: string, weight: 'detail' | 'state' | 'step'): void;
  end(activity: Activity): void;
}

/** Something that is in progress, such as a release, a download or planning. */
export interface Activity {
  key: string;
  label: string;
}
