import { describe, expect, it } from 'vitest';
import { mayConnectTo } from '../../../../src/server/platform/settings/address-rules.js';

const words = (text: string) => text.trim().split(/\s+/);

describe('the addresses that a name may lead to', () => {
  it.each(words('8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808'))(
    'include the public %s',
    (address) => expect(mayConnectTo(address, [])).toBe(true),
  );

  it.each(
    words(`
      0.0.0.0 0.1.2.3 127.0.0.1 127.255.0.1 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254
      100.64.0.1 100.100.100.200 192.0.0.192 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 168.63.129.16
      :: ::1 fe80::1 fe80::1%eth0 fec0::1 fc00::1 fd00:ec2::254 ff02::1 2001:db8::1 100::1
      ::ffff:127.0.0.1 ::ffff:a9fe:a9fe ::7f00:1 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::808:808
      2002:7f00:1:: 2001:0:4136:e378:8000:63bf:3fff:fdd2 nonsense`),
  )('exclude %s', (address) => expect(mayConnectTo(address, [])).toBe(false));

  it('include what the operator listed, and no more', () => {
    const ranges = ['10.1.0.0/16', '127.0.0.1/32', 'fd00::/64'];
    for (const address of words('10.1.2.3 ::ffff:10.1.2.3 127.0.0.1 fd00::5'))
      expect(mayConnectTo(address, ranges), address).toBe(true);
    for (const address of words('10.2.0.1 127.0.0.2 ::1 fd00:0:0:1::5'))
      expect(mayConnectTo(address, ranges), address).toBe(false);
    expect(mayConnectTo('::ffff:10.0.0.1', ['::/0'])).toBe(false);
  });
});
