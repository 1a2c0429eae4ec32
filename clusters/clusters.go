// Package clusters embeds the example fleets.
package clusters

import "embed"

// FS holds each example under its folder's name.
//
//go:embed lab
var FS embed.FS
