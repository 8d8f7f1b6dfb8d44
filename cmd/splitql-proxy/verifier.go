package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"splitql-proxy/proxy/auth"
)

func verifierCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verifier",
		Short: "Turn a password into a user's secret for the configuration",
		Long:  "Read a password from the terminal or standard input, and print its SCRAM-SHA-256 verifier.",
		Example: `  splitql-proxy verifier
  splitql-proxy verifier < password.txt > ann.secret`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			password, err := readPassword()
			if err != nil {
				return fmt.Errorf("reading the password: %w", err)
			}
			verifier, err := auth.Verifier(password)
			if err == nil {
				fmt.Println(verifier)
			}
			return err
		},
	}
}

func readPassword() (string, error) {
	if fd := int(os.Stdin.Fd()); term.IsTerminal(fd) {
		return promptPassword(fd)
	}
	line, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return strings.TrimRight(line, "\r\n"), err
}

// promptPassword reads in raw mode, where Ctrl-C ends the read and so cannot leave echo off.
func promptPassword(fd int) (string, error) {
	state, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, state) }()
	return term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "").ReadPassword("Password: ")
}
