package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/tasktoken"
)

func taskCommand() *cobra.Command {
	return group("task", "Sign a task context, or see and forget what a task has done", "  cloakpipe task show t-1042 --manifest cloakpipe.manifest.yaml",
		signTaskCommand(), showTaskCommand(), forgetTaskCommand(), pruneTasksCommand())
}

func signTaskCommand() *cobra.Command {
	var manifest, task, key string
	expires := period{time.Hour}
	command := &cobra.Command{
		Use: "sign --manifest FILE --task-context FILE --key FILE", Short: "Print a token for the header " + tasktoken.Header,
		Example: "  cloakpipe task sign --manifest cloakpipe.manifest.yaml --task-context task.json --key orchestrator.key", Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			if err := needs(command, "manifest", "key"); err != nil {
				return err
			}
			task = taskContextPath(task)
			if task == "" || expires.Duration == 0 {
				return usagef("sign needs --task-context, and an --expires above zero")
			}
			release, err := valid(workspace.LoadRelease(disk.FS, manifest))
			if err != nil {
				return err
			}
			context, err := readTaskContext(task)
			if err != nil {
				return err
			}
			private, err := keys.ReadPrivate(key)
			if err != nil {
				return err
			}
			token, err := tasktoken.Sign(private, release.Manifest.Release, context, time.Now().Add(expires.Duration))
			if err == nil {
				_, err = fmt.Fprintln(command.OutOrStdout(), token)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&manifest, "manifest", "", "the gate manifest's `FILE`, for its release's name")
	flags.StringVar(&task, "task-context", "", "a JSON `FILE` with the task context (CLOAKPIPE_TASK_CONTEXT)")
	flags.StringVar(&key, "key", "", "the `FILE` of the key that the gate has as --task-key")
	flags.Var(&expires, "expires", "how long the token holds")
	return command
}
