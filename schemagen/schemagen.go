// Package schemagen reflects JSON Schemas from the Go types that the compiler decodes into.
//
// A schema accepts all that the compiler does, but cannot see inside patterns, templates and conditions.
// It is written in draft 2020-12, with only the keywords that draft-07 has too.
package schemagen

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/author/schema"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
)

// Manifest is the JSON Schema of a gate manifest.
func Manifest() ([]byte, error) { return schema.Of(workspace.Manifest) }

// Rules is the JSON Schema of a rules file, which manifests include.
func Rules() ([]byte, error) { return schema.Of(workspace.Rules) }

// Tests is the JSON Schema of a manifest's tests.
func Tests() ([]byte, error) { return schema.Of(workspace.Tests) }

// Plugin is the JSON Schema of a Tovio plugin's manifest.toml.
func Plugin() ([]byte, error) { return schema.Of(workspace.Plugin) }
