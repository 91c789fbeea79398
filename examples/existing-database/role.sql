-- All that the service needs on the application's tables. Choose a password of your own.
CREATE ROLE refund_guard LOGIN PASSWORD 'change-me';
GRANT SELECT (id, customer_email, total) ON invoices TO refund_guard;
GRANT SELECT (id, invoice_id, amount), INSERT (invoice_id, amount) ON refunds TO refund_guard;
-- PostgreSQL lets a role lock a row only if it may update one of its columns.
GRANT UPDATE (id) ON invoices, refunds TO refund_guard;
