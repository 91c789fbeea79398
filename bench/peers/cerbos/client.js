import { pathToFileURL } from 'node:url';

const { GRPC } = await import(pathToFileURL(process.env.PEER_CLIENT).href);
const cerbos = new GRPC(process.env.PEER_ADDRESS, { tls: false });

export function isAllowed({ user, roles, action, payment }) {
  return cerbos.isAllowed({
    // Cerbos refuses to consider a principal with no role.
    principal: { id: user, roles: roles.length > 0 ? roles : ['none'] },
    resource: { kind: 'payment', id: 'new', attr: payment },
    action,
  });
}
