package cloudinit

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/crypto/ssh"
)

const byteOrderMark = "\ufeff"

// Login is what lets people into a machine.
type Login struct {
	Keys []string
	// RootPassword may be empty.
	RootPassword string
}

// ParseKeys returns the public keys of an authorized_keys file. Its errors quote nothing from the file.
func ParseKeys(file []byte) ([]string, error) {
	var keys []string
	for i, line := range strings.Split(strings.TrimPrefix(string(file), byteOrderMark), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line)); err != nil || !utf8.ValidString(line) {
			return nil, fmt.Errorf("line %d is not an SSH public key; write one whole key per line, as in a .pub file", i+1)
		}
		keys = append(keys, line)
	}
	if len(keys) == 0 {
		return nil, errors.New("it holds no SSH public key; add at least one")
	}
	return keys, nil
}

// ParsePassword returns the password in a file of one line. Its errors quote nothing from the file.
func ParsePassword(file []byte) (string, error) {
	password := strings.TrimRight(strings.TrimPrefix(string(file), byteOrderMark), "\r\n")
	// cloud-init splits its list of passwords as Python does, at these two as well.
	breaksLine := func(r rune) bool { return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' }
	if !utf8.ValidString(password) || strings.ContainsFunc(password, breaksLine) {
		return "", errors.New("write the password as one line of UTF-8 text, with no control characters")
	}
	return password, nil
}
