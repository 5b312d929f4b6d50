package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// completeFlag tells shells what a flag takes. Only a mistake in the flag's name can fail it.
func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err)
	}
}

func oneOf(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

func filesEndingIn(extensions ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt)
}

// completeTable offers the server's tables for the first argument, and files for later ones if the usage names any.
func completeTable(o *connectOptions) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, start string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) > 0 && strings.Contains(cmd.Use, "FILE") {
			return nil, cobra.ShellCompDirectiveDefault
		}
		if len(args) > 0 || readEnvironment(cmd.Flags()) != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		server, err := o.connect(cmd)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Root().Context(), 2*time.Second)
		defer cancel()
		tables, _ := server.Tables(ctx) // a shell has no place for the error, and the command will report it
		for _, name := range tables {
			if strings.HasPrefix(name, start) && printable(name) == name {
				names = append(names, name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
