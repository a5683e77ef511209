package problem

import "cmp"

// InRange refuses a value outside least to most, both included.
func InRange[T cmp.Ordered](field string, value, least, most T) error {
	if value < least || value > most {
		return Invalid(field, "must be from %v to %v; got %v", least, most, value)
	}
	return nil
}

// Sized refuses text whose length in bytes is outside least to most. It does not quote the text, which may be secret.
func Sized(field, text string, least, most int) error {
	switch {
	case text == "" && least > 0:
		return Invalid(field, "is required")
	case len(text) < least || len(text) > most:
		return Invalid(field, "must be %d to %d bytes long; got %d", least, most, len(text))
	default:
		return nil
	}
}
