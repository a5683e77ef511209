// Package api mounts a queue's HTTP routes on gin. OpenAPI describes them.
package api

import _ "embed"

//go:embed openapi.yaml
var openAPI string

// OpenAPI returns the description of a Usher server's routes, in YAML.
func OpenAPI() string { return openAPI }
