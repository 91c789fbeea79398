permit (principal, action == Action::"payment.create", resource)
when {
  context.roles.contains("agent") &&
  context.customer == context.user &&
  context.amount <= context.cap &&
  context.drawn + context.amount <= context.cap
};
