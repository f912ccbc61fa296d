package store

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
)

// KeyedHash hashes parts so that no other parts give the same bytes.
func KeyedHash(secret []byte, parts ...string) []byte {
	mac := hmac.New(sha256.New, secret)
	for _, part := range parts {
		mac.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		mac.Write([]byte(part))
	}
	return mac.Sum(nil)
}

// Key names one thing that the history holds. It is made of keyed hashes, so it gives away no value.
type Key string

const hashBytes = 16

// Task makes the keys of one task's history. They all start alike, so that they lie together and can be dropped together.
type Task struct {
	secret        []byte
	mode, release string
	prefix        Key
}

// NewTask takes the OperationKey as its secret. That lies in the same database as the history, so all who share one agree on it.
func NewTask(secret []byte, mode, release, taskID string) Task {
	task := Task{secret: secret, mode: mode, release: release}
	task.prefix = task.hash("task", mode, release, taskID)
	return task
}

func (t Task) hash(parts ...string) Key { return Key(KeyedHash(t.secret, parts...)[:hashBytes]) }

// key hashes the task too, so that one value looks different in each task.
func (t Task) key(parts ...string) Key { return t.prefix + t.hash(append(parts, string(t.prefix))...) }

// bounds are the least and the greatest key that the task can have.
func (t Task) bounds() (first, last []byte) {
	last = []byte(t.prefix)
	for range hashBytes {
		last = append(last, 0xff)
	}
	return []byte(t.prefix), last
}

// Marks is the key of all the task's marks.
func (t Task) Marks() Key { return t.prefix }

// Success is the key of the fact that a tool has answered with success.
func (t Task) Success(tool string) Key { return t.key("success", tool) }

// Value is the key of the fact that a tool has returned a value.
func (t Task) Value(returned rule.Returned) Key {
	return t.key("value", returned.Tool, returned.Path, returned.Value)
}

// Continuation is the key of the fact that a call has been counted, and may go on with input.
func (t Task) Continuation(call, requestState []byte) Key {
	return t.key("continuation", string(call), string(requestState))
}

// Total says where a tally is kept.
type Total struct {
	Key    Key
	window time.Duration
	label  TotalLabel
}

// TotalLabel says which limits a total belongs to.
type TotalLabel struct {
	Tool string `json:"tool"`
	Sum  string `json:"sum,omitzero"`
	By   string `json:"by,omitzero"`
}

// Total is the task's own, or for a window that of all the release's tasks.
func (t Task) Total(tally decision.Tally) Total {
	total := Total{window: tally.Window, label: TotalLabel{Tool: tally.Tool, Sum: tally.Sum, By: tally.By}}
	if tally.Window == 0 {
		total.Key = t.key("total", tally.Tool, tally.Sum, tally.By, tally.Group)
	} else {
		total.Key = t.hash("window", t.mode, t.release, strconv.FormatInt(int64(tally.Window), 10), tally.Tool, tally.Sum, tally.By, tally.Group)
	}
	return total
}

// keyList spells keys as the parameter of a dialect's keyTable: a JSON array of hex strings.
func keyList(keys []Key) string {
	list := []byte{'['}
	for i, key := range keys {
		if i > 0 {
			list = append(list, ',')
		}
		list = append(hex.AppendEncode(append(list, '"'), []byte(key)), '"')
	}
	return string(append(list, ']'))
}
