export interface ActivityView {
  show(activity: Activity, text: string, weight: 'detail' | 'state' | 'step'): void;
  end(activity: Activity): void;
}

/** Something under way: a release, a download, planning. */
export interface Activity {
  key: string;
  label: string;
}
