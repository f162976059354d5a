import { homedir } from 'node:os';
import path from 'node:path';

/** For each kind: XDG's variable, the variable on Windows, and the folders within the home folder elsewhere. */
const FOLDERS = {
  cache: { xdg: 'XDG_CACHE_HOME', windows: 'LOCALAPPDATA', mac: 'Library/Caches', other: '.cache' },
  config: { xdg: 'XDG_CONFIG_HOME', windows: 'APPDATA', mac: 'Library/Preferences', other: '.config' },
  data: { xdg: 'XDG_DATA_HOME', windows: 'APPDATA', mac: 'Library', other: '.local/share' },
};

/** The folder in which programs keep this kind of file for the user, each in a subfolder of its own. */
export function userFolder(kind: keyof typeof FOLDERS): string {
  const { xdg, windows, mac, other } = FOLDERS[kind];
  const { env, platform } = process;
  return (
    env[xdg] || (platform === 'win32' && env[windows]) || path.join(homedir(), platform === 'darwin' ? mac : other)
  );
}
