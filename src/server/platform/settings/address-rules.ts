import ipaddr from 'ipaddr.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

const globalIpv6 = ipaddr.parseCIDR('2000::/3');
/** IPv4-mapped addresses and NAT64's well-known prefix: their last four bytes say where a packet ends up. */
const ipv4Carriers = ['::ffff:0:0/96', '64:ff9b::/96'].map((range) => ipaddr.parseCIDR(range));
/** Azure's host services answer here, inside every machine, though the address is a public one. */
const azureHost = '168.63.129.16';

/** An address or range in its usual notation, as a range. `010.0.0.1` and `10.1` are neither. */
export function readRange(text: string): string | undefined {
  const [address = '', bits] = text.split('/');
  const isIpv4 = ipaddr.IPv4.isValidFourPartDecimal(address);
  if (!isIpv4 && !ipaddr.IPv6.isValid(address)) return undefined;
  const range = bits === undefined ? `${address}/${isIpv4 ? 32 : 128}` : text;
  return ipaddr.isValidCIDR(range) ? range : undefined;
}

/** Whether a name may lead to this address: it is public, or in one of the operator's ranges. */
export function mayConnectTo(text: string, ranges: readonly string[]): boolean {
  if (!ipaddr.isValid(text)) return false;
  const address = ipaddr.parse(text);
  const destination = ipv4Carriers.some((carrier) => isIn(address, carrier))
    ? ipaddr.fromByteArray(address.toByteArray().slice(-4))
    : address;
  return isPublic(destination) || ranges.some((range) => isIn(destination, ipaddr.parseCIDR(range)));
}

function isPublic(address: Address): boolean {
  if (address.range() !== 'unicast') return false;
  return address.kind() === 'ipv4' ? address.toString() !== azureHost : isIn(address, globalIpv6);
}

function isIn(address: Address, [network, bits]: [Address, number]): boolean {
  return address.kind() === network.kind() && address.match(network, bits);
}
