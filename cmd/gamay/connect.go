package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/gamay-db/gamay/internal/client"
)

// connectOptions say where the server is, and who is asking. No error repeats a value that may be secret.
type connectOptions struct{ server, user, password, token, caFile string }

func addConnectFlags(flags *pflag.FlagSet) *connectOptions {
	o := new(connectOptions)
	flags.StringVar(&o.server, "server", "http://127.0.0.1:9000", "the server's `URL`")
	flags.StringVar(&o.user, "user", "", "the `name` to log in with")
	flags.StringVar(&o.password, "password", "", "its `password`; better given as GAMAY_PASSWORD, or typed when asked")
	flags.StringVar(&o.token, "token", "", "a Bearer `token`, in place of a login; better given as GAMAY_TOKEN")
	flags.StringVar(&o.caFile, "ca-file", "", "a PEM `file` of the CA certificates to trust, in place of the system's")
	return o
}

func (o *connectOptions) connect(cmd *cobra.Command) (*client.Client, error) {
	options, err := o.credentials(cmd.Flags())
	if err != nil {
		return nil, err
	}
	if o.caFile != "" {
		roots, err := readAuthorities("--ca-file", o.caFile)
		if err != nil {
			return nil, err
		}
		options = append(options, client.WithAuthorities(roots))
	}
	server, err := client.New(o.server, options...)
	if err != nil {
		return nil, fmt.Errorf("--server: %w", err)
	}
	return server, nil
}

// credentials lets a flag of one kind win over a variable of the other.
func (o *connectOptions) credentials(flags *pflag.FlagSet) ([]client.Option, error) {
	token := strings.TrimSpace(o.token)
	switch {
	case token != "" && o.user != "" && flags.Changed("token") == flags.Changed("user"):
		return nil, errors.New("give --user or --token, not both; GAMAY_USER and GAMAY_TOKEN count too")
	case token != "" && (o.user == "" || flags.Changed("token")):
		return []client.Option{client.WithToken(token)}, nil
	case o.user == "" && o.password == "":
		return nil, nil
	case o.user == "" || o.password == "":
		return nil, errors.New("--user and --password go together, as do GAMAY_USER and GAMAY_PASSWORD")
	}
	return []client.Option{client.WithLogin(o.user, o.password)}, nil
}

// askForPassword asks a user who gave none, if there is a terminal to ask on.
func (o *connectOptions) askForPassword(cmd *cobra.Command) error {
	file, _ := cmd.InOrStdin().(*os.File)
	in := int(file.Fd())
	if o.user == "" || o.password != "" || o.token != "" && !cmd.Flags().Changed("user") || !term.IsTerminal(in) {
		return nil
	}
	state, err := term.MakeRaw(in) // so that Ctrl-C is a key, and cannot leave the terminal without its echo
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(in, state) }() // a terminal that has gone needs no mending
	screen := struct {
		io.Reader
		io.Writer
	}{file, cmd.ErrOrStderr()}
	if o.password, err = term.NewTerminal(screen, "").ReadPassword("Password: "); err != nil {
		return errInterrupted
	}
	return nil
}
