package payment

default allow := false

allow if {
	input.action == "payment.create"
	"agent" in input.roles
	input.payment.customer == input.user
	input.payment.amount <= input.payment.cap
	input.payment.drawn + input.payment.amount <= input.payment.cap
}
