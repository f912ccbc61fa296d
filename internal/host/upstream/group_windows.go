package upstream

import (
	"cmp"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a job object. Its processes end when its one handle is closed, as it is when this process dies.
type group struct {
	release func()
}

// os/exec does not give the handle of a process's first thread, which ResumeThread would need.
var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

func startGroup(server *exec.Cmd) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &group{release: sync.OnceFunc(func() { _ = windows.CloseHandle(job) })}
	if err := startInJob(server, job); err != nil {
		g.release()
		return nil, err
	}
	return g, nil
}

// limits is not on a stack, which may move: the call that reads it takes its address as a number.
var limits = windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{
	BasicLimitInformation: windows.JOBOBJECT_BASIC_LIMIT_INFORMATION{LimitFlags: windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE},
}

func startInJob(server *exec.Cmd, job windows.Handle) error {
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	// It starts suspended, so that it has no child before it is in the job.
	server.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_SUSPENDED}
	if err := server.Start(); err != nil {
		return err
	}
	err = assignAndResume(server.Process, job)
	if err != nil {
		_ = server.Process.Kill()
		_ = server.Wait()
	}
	return err
}

func assignAndResume(process *os.Process, job windows.Handle) (err error) {
	handleErr := process.WithHandle(func(handle uintptr) {
		err = windows.AssignProcessToJobObject(job, windows.Handle(handle))
		if err != nil {
			return
		}
		if status, _, _ := resumeProcess.Call(handle); status != 0 {
			err = windows.NTStatus(status)
		}
	})
	return cmp.Or(handleErr, err)
}

// terminate ends the whole job at once, since Windows has no gentler signal.
func (g *group) terminate() (remains bool) {
	g.kill()
	return false
}

func (g *group) remains() bool { return false }

func (g *group) kill() { g.release() }
