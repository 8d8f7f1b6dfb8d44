package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"splitql-proxy/planner/split"
)

// addCompletions tells shells what a command's arguments and flags can be.
func addCompletions(cmd *cobra.Command) {
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	if strings.Contains(cmd.Use, "DIR") {
		cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	}
	for flag, complete := range map[string]cobra.CompletionFunc{
		"config":   cobra.FixedCompletions([]string{"toml"}, cobra.ShellCompDirectiveFilterFileExt),
		"manifest": cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt),
		"format":   cobra.FixedCompletions(slices.Sorted(maps.Keys(planFormats)), cobra.ShellCompDirectiveNoFileComp),
		"split":    cobra.FixedCompletions([]string{split.Always, split.Auto, split.Off}, cobra.ShellCompDirectiveNoFileComp),
		"listen":   cobra.NoFileCompletions,
		"sql":      cobra.NoFileCompletions,
	} {
		_ = cmd.RegisterFlagCompletionFunc(flag, complete) // It fails for a flag that the command lacks.
	}
}
