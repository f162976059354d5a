import { badAddress, displayUrl, percentDecoded } from './address.js';
import { downloadWith } from './download-program.js';
import type { Services } from './services.js';

interface S3Object {
  bucket: string;
  key: string;
  region?: string;
  /** The server, if it is not Amazon's. */
  endpoint?: string;
}

/** The bucket, unless it is in the path, and the region, unless it is left to the user's settings. */
const AMAZON_HOST = /^(?:(.+)\.)?s3(?:\.dualstack)?(?:[.-]([a-z\d-]+))?\.amazonaws\.com(?:\.cn)?$/;
const FORM = 'write it as s3::https://BUCKET.s3.REGION.amazonaws.com/KEY';

export function isS3Address(address: string): boolean {
  return address.startsWith('s3::');
}

/** Downloads with the user's `aws` program, which knows every way of logging in that the user may have set up. */
export async function downloadFromS3(address: string, services: Services): Promise<Buffer> {
  const { AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL, AWS_EC2_METADATA_DISABLED } = process.env;
  // Older versions of the program ignore these variables, and would ask Amazon instead.
  const { bucket, key, region, endpoint = AWS_ENDPOINT_URL_S3 || AWS_ENDPOINT_URL } = parseS3Address(address);
  const flags = [region && `--region=${region}`, endpoint && `--endpoint-url=${endpoint}`];
  const downloader = {
    description: 'aws',
    command: 'aws',
    args: ['s3', 'cp', `s3://${bucket}/${key}`, '-', ...flags.flatMap((flag) => flag || [])],
    // The machine's own role is used only if the user asks for it.
    env: { AWS_EC2_METADATA_DISABLED: AWS_EC2_METADATA_DISABLED || 'true' },
    installHint: 'install the AWS CLI, with which keelson reads files in S3',
    failureHint:
      "check the address and your AWS login; for an EC2 instance's role, set AWS_EC2_METADATA_DISABLED=false",
  };
  return downloadWith(downloader, address, services);
}

/** Reads `s3::` followed by `s3://BUCKET/KEY`, by one of Amazon's URLs, or by `https://SERVER/BUCKET/KEY`. */
export function parseS3Address(address: string): S3Object {
  const invalid = (fault: string, hint = FORM) => badAddress(displayUrl(address), fault, hint);
  const location = address.slice('s3::'.length);
  if (!/^(?:s3|https?):\/\//.test(location) || !URL.canParse(location)) throw invalid('it is not a valid URL');
  const url = new URL(location);
  // `cache` only tunes helmfile's own cache.
  if (url.username || [...url.searchParams.keys()].some((name) => name !== 'region' && name !== 'cache')) {
    throw invalid('it has credentials or a parameter other than region', 'log in with AWS_PROFILE or its like');
  }
  const amazon = AMAZON_HOST.exec(url.hostname);
  const inHost = url.protocol === 's3:' ? url.hostname : amazon?.[1];
  const [bucket = '', ...steps] = percentDecoded(inHost ? inHost + url.pathname : url.pathname.slice(1)).split('/');
  const region = url.searchParams.get('region') ?? amazon?.[2];
  if (!/^[\w.-]+$/.test(bucket) || !steps.at(-1)) throw invalid('it names no bucket and file');
  if (region !== undefined && !/^[\w-]+$/.test(region)) throw invalid('its region is not valid');
  const endpoint = url.protocol === 's3:' || amazon ? undefined : url.origin;
  return { bucket, key: steps.join('/'), region, endpoint };
}
