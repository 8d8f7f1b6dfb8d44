package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"splitql-proxy/planner/split"
)

// addCompletions tells shells what the commands' arguments and flags can be. Others get no suggestions.
func addCompletions(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	flags := map[string]cobra.CompletionFunc{
		"config":   cobra.FixedCompletions([]string{"toml"}, cobra.ShellCompDirectiveFilterFileExt),
		"manifest": cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt),
		"format":   cobra.FixedCompletions(slices.Sorted(maps.Keys(planFormats)), cobra.ShellCompDirectiveNoFileComp),
		"split":    cobra.FixedCompletions([]string{split.Always, split.Auto, split.Off}, cobra.ShellCompDirectiveNoFileComp),
		"write":    folders,
	}
	for _, cmd := range root.Commands() {
		if strings.Contains(cmd.Use, "DIR") {
			cmd.ValidArgsFunction = folders
		}
		for flag, complete := range flags {
			_ = cmd.RegisterFlagCompletionFunc(flag, complete) // It fails for a flag that the command lacks.
		}
	}
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = `  source <(splitql-proxy completion bash)   # needs the package bash-completion
  source <(splitql-proxy completion zsh)
  splitql-proxy completion fish | source`
}
