package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/events"
)

func addWebhookFlags(command *cobra.Command, urls *[]string, format, secretFile *string) {
	command.Flags().StringArrayVar(urls, "webhook", nil, "a `URL` to POST events to; env:VAR is read from the environment; repeats")
	choiceFlag(command, format, "webhook-format", "the form of a webhook's body", events.Formats...)
	command.Flags().StringVar(secretFile, "webhook-secret-file", "", "a `FILE` with the secret that signs each request to a webhook")
}

// checkWebhookFlags repeats no stray argument, since that may be a webhook's URL.
func checkWebhookFlags(command *cobra.Command, args []string) error {
	hasWebhook := command.Flags().Changed("webhook")
	if hasWebhook && len(args) > 0 && command.ArgsLenAtDash() != 0 {
		return usagef("%s has no use for an argument; give each URL its own --webhook, and put a value with spaces in quotes", command.Name())
	}
	for _, name := range []string{"webhook-format", "webhook-secret-file"} {
		if !hasWebhook && command.Flags().Changed(name) {
			return usagef("--%s needs --webhook", name)
		}
	}
	return nil
}

func eventsCommand() *cobra.Command {
	const example = "  cloakpipe events test --webhook env:SLACK_WEBHOOK --webhook-format slack"
	var config events.Config
	test := &cobra.Command{
		Use: "test --webhook URL", Short: "Send a sample event to a webhook", Example: example,
		Long: "Send a sample request for approval to each webhook, as a gate would. The exit status is 1 if one does not take it.",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usagef("test has no use for an argument; give each URL its own --webhook")
			}
			return needs(command, "webhook")
		},
		RunE: func(command *cobra.Command, _ []string) error { return sendSample(command, config) },
	}
	addWebhookFlags(test, &config.Webhooks, &config.Format, &config.SecretFile)
	return group("events", "Try a webhook, with test", example, test)
}

func sendSample(command *cobra.Command, config events.Config) error {
	webhooks, err := config.OpenWebhooks()
	for _, webhook := range webhooks {
		if failure := webhook.Send(command.Context(), events.Sample()); failure != nil {
			err = rejected(fmt.Errorf("%s did not take the sample: %w", webhook.Name, failure))
		} else {
			fmt.Fprintln(command.OutOrStdout(), webhook.Name, "took the sample")
		}
	}
	return err
}
