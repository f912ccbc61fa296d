package mcp

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
	"time"
)

// EventStream is the media type of server-sent events.
const EventStream = "text/event-stream"

// Resumption is what an event stream has said about how to reconnect to it.
type Resumption struct {
	LastID string
	Delay  time.Duration
}

// ReadEvents gives the data of each message event, until the stream ends. An event that the end cuts short is dropped.
func ReadEvents(from io.Reader, resumption *Resumption, receive func(data []byte)) error {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, MaxFromServer)
	lines.Split(eventLines())
	var data [][]byte
	kind, id, size := "", resumption.LastID, 0
	for lines.Scan() {
		field, value, _ := bytes.Cut(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			data, size = append(data, bytes.Clone(value)), size+len(value)+1
			if size > MaxFromServer {
				return ErrTooLong
			}
		case "event":
			kind = string(value)
		case "id":
			id = string(value)
		case "retry":
			if milliseconds, err := strconv.ParseUint(string(value), 10, 16); err == nil {
				resumption.Delay = time.Duration(milliseconds) * time.Millisecond
			}
		}
		if len(lines.Bytes()) > 0 {
			continue
		}
		if text := bytes.Join(data, []byte("\n")); !isBlank(text) && (kind == "" || kind == "message") {
			receive(text)
		}
		data, kind, size, resumption.LastID = nil, "", 0, id
	}
	return lines.Err()
}

// eventLines splits at CR, LF or both, without waiting to see whether an LF follows a CR.
func eventLines() bufio.SplitFunc {
	followsCR, searched := false, 0
	return func(data []byte, _ bool) (advance int, line []byte, err error) {
		start := 0
		if followsCR && len(data) > 0 && data[0] == '\n' {
			start = 1
		}
		from := max(start, searched)
		end := bytes.IndexAny(data[from:], "\r\n")
		if end < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end += from
		followsCR, searched = data[end] == '\r', 0
		return end + 1, data[start:end], nil
	}
}
