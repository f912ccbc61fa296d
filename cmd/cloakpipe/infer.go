package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/infer"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/wrap"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/replay"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

type inferFlags struct {
	out, release, diff string
	isForced, json     bool
}

func inferCommand() *cobra.Command {
	var f inferFlags
	command := &cobra.Command{
		Use: "infer [FOLDER]", Short: "Draft a manifest from captured calls, or replay them against one",
		Long: "Draft a manifest from the calls that `gate --capture` has kept in FOLDER (default .cloakpipe/captures beside the manifest).\n" +
			"With --diff, say which of those calls a manifest would refuse; the exit status is then 1 if there is any.",
		Example: "  cloakpipe infer --out cloakpipe.manifest.yaml --force\n  cloakpipe infer --diff cloakpipe.manifest.yaml",
		RunE:    f.run,
	}
	flags := command.Flags()
	flags.StringVar(&f.out, "out", "", "the `FILE` to write (default stdout)")
	flags.BoolVar(&f.isForced, "force", false, "replace that file, and keep its release, effects and approvals")
	flags.StringVar(&f.release, "release", "", "the release's `NAME` (default the old manifest's, or the folder's)")
	flags.StringVar(&f.diff, "diff", "", "draft nothing, and replay the calls against the manifest in this `FILE`")
	flags.BoolVar(&f.json, "json", false, "print the result of --diff as JSON")
	return command
}

func (f *inferFlags) run(command *cobra.Command, args []string) error {
	switch {
	case len(args) > 1:
		return takes("FOLDER")(command, args)
	case f.diff != "" && (f.out != "" || f.release != "" || f.isForced):
		return usagef("--diff drafts nothing, so --out, --force and --release have no use")
	case f.diff == "" && f.json:
		return usagef("--json is for --diff; a draft has comments, so it is YAML")
	case f.isForced && f.out == "":
		return usagef("--force needs --out")
	case strings.EqualFold(filepath.Ext(f.out), ".json"):
		return usagef("a draft has comments, so it is YAML; give it a name that ends in .yaml")
	case f.out != "" && !f.isForced && !files.IsMissing(disk.FS, f.out):
		return fmt.Errorf("%s is there already; --force replaces it", f.out)
	}
	path := cmp.Or(f.diff, f.out, suite.DefaultManifest)
	if err := workspace.CheckIsNoRulesFile(path); err != nil {
		return err
	}
	folder := append(args, capture.FolderBeside(path))[0]
	captures, err := openCaptures(folder)
	if err != nil {
		return err
	}
	defer func() {
		for _, cut := range captures.Cut {
			complain("the last line of " + render.Path(cut) + " is cut off, and is left out")
		}
	}()
	if captures.IsEmpty() {
		return fmt.Errorf("no call has been captured in %s; use the agent behind `cloakpipe wrap --learn`, or `cloakpipe gate --mode shadow --capture`", folder)
	}
	tuneCollector(inferGCPercent)
	if f.diff != "" {
		return f.replay(command.OutOrStdout(), captures)
	}
	configurations, err := wrap.Configurations(inHome(wrap.ListName), folder, capture.FolderBeside(path))
	if err != nil {
		return err
	}
	return f.draft(command.OutOrStdout(), captures, infer.Options{
		Files: disk.FS, Path: path, Release: strings.TrimSpace(f.release), Captures: folder, Home: inHome(""), Configurations: configurations,
	})
}

func openCaptures(folder string) (*capture.Set, error) {
	paths, err := capture.List(disk.FS, folder)
	if failed, is := errors.AsType[*fs.PathError](err); is && !errors.Is(err, fs.ErrNotExist) {
		return nil, files.Unreadable(folder, failed)
	} else if err != nil && !is {
		return nil, err
	}
	return capture.Open(paths, func(path string) (io.ReadCloser, error) { return os.Open(path) })
}

func (f *inferFlags) replay(out io.Writer, captures *capture.Set) error {
	release, err := valid(workspace.LoadBoundRelease(disk.FS, f.diff, nil))
	if err != nil {
		return err
	}
	report, err := replay.Run(captures, release.Manifest, release.Decider())
	switch {
	case err != nil:
	case f.json:
		err = render.Value(out, report)
	default:
		err = infer.WriteReport(out, report, paletteFor(os.Stdout))
	}
	if err == nil && report.Denied > 0 {
		return errRejected
	}
	return err
}

func (f *inferFlags) draft(out io.Writer, captures *capture.Set, options infer.Options) (err error) {
	options.Old, err = replacedManifest(options.Path)
	if err != nil {
		return err
	}
	drafted, err := infer.Manifest(captures, options)
	if err != nil {
		return err
	}
	for _, remark := range drafted.Remarks {
		complain(remark)
	}
	if f.out == "" {
		_, err = io.WriteString(out, drafted.File.Saved)
		return err
	}
	write := atomicfile.Create
	if f.isForced {
		write = atomicfile.Replace
	}
	if err := write(f.out, []byte(drafted.File.Saved), 0o644); err != nil {
		return err
	}
	fmt.Fprintln(out, "wrote", render.Counted(drafted.Tools, "tool"), "to", render.Path(f.out))
	if drafted.Outliers != nil {
		fmt.Fprintln(out, "review the", render.Counted(len(drafted.Outliers), "call"), "listed at its top")
	}
	_, err = fmt.Fprintln(out, "the draft", drafted.Score())
	return err
}

// replacedManifest is the one at path, or else the default one beside it. It is nil if there is none, or an empty file such as a shell's `>` leaves.
func replacedManifest(path string) (*workspace.Release, error) {
	if files.IsMissing(disk.FS, path) {
		path = filepath.Join(filepath.Dir(path), suite.DefaultManifest)
	}
	if file, err := disk.Read(path); files.IsMissing(disk.FS, path) || err == nil && strings.TrimSpace(file.Text) == "" {
		return nil, nil
	}
	release, err := valid(workspace.LoadRelease(disk.FS, path))
	if err == nil && release.Manifest.IsLegacy() {
		return nil, fmt.Errorf("%s is in the legacy format; `cloakpipe manifest migrate` it first", path)
	}
	return release, err
}
