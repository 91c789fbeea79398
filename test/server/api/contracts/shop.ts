export const shop = `
roles:
  operator: { kind: service, grants: { contract.publish: true } }
  auditor: { kind: service, grants: { audit.read: true } }
  clerk:
    kind: service
    grants: { quote.create: true, quote.read: true, quote.delete: true, payment.create: true, payment.read: true, payment.update: true, payment.delete: true }
entities:
  quote:
    fields:
      cap: { type: currency, precision: 2 }
  payment:
    fields:
      quote: { type: reference, entity: quote }
      amount: { type: currency, min: 0, precision: 2 }
      memo: { type: string, optional: true }
`;

export const capped = shop.replace('min: 0,', 'min: 0, param_binding: { draws_down: quote.cap },');
export const withMemo = (shape: string) => shop.replace('memo: { type: string,', `memo: { ${shape},`);
export const filesOf = (text: string) => [{ path: 'contract.yaml', text }];
