entities:
  invoices:
    table: public.invoices
    fields:
      customer_email: string
      total: { type: decimal, precision: 2, description: 'What the customer paid.' }
  refunds:
    table: public.refunds
    fields:
      invoice: { type: reference, entity: invoices, column: invoice_id }
      amount: { type: decimal, precision: 2, min: 0.01, param_binding: { draws_down: invoice.total } }
