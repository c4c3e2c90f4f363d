package rules

// Derived is the name of a Config document that the provider wrote. A plan shows no entry for it.
const Derived = "terraform-provider-carvel"
