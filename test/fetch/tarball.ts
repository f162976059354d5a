import { gzipSync } from 'node:zlib';
import { Header, type HeaderData } from 'tar/header';

/** A gzipped tar with entries that no honest tool would write. */
export function tarball(...entries: (HeaderData & { content?: Buffer })[]): Buffer {
  const blocks = entries.flatMap(({ content = Buffer.alloc(0), ...fields }) => {
    const header = Buffer.alloc(512);
    new Header({ type: 'File', mode: 0o644, size: content.length, ...fields }).encode(header);
    return [header, content, Buffer.alloc(-content.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]), { level: 1 });
}
