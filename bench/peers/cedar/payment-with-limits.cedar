// payment.create as contracts/payments has it, in cents. A payment that needs approval is not permitted.
permit (principal, action == Action::"payment.create", resource)
when {
  !context.frozen &&
  context.roles.contains("agent") &&
  context.customer == context.user &&
  context.amount <= context.cap &&
  context.drawn + context.amount <= context.cap &&
  context.amount <= 100000 &&
  context.spent + context.amount <= 500000 &&
  context.written < 300
};
