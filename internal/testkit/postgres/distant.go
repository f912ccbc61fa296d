//go:build unix

package postgres

import (
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"time"
)

// Link is a proxy on loopback that stands for a network.
type Link struct {
	// URL leads through it.
	URL string
	// RoundTrips counts the times that the server has said it is ready for more.
	RoundTrips atomic.Int64
	cutAt      atomic.Int64
}

// LoseAnswer ends a connection in the place of the nth answer from now, whose statements have run. With 0 none is lost.
func (l *Link) LoseAnswer(nth int) { l.cutAt.Store(l.RoundTrips.Load() + int64(nth)) }

// Distant puts a link, which adds some time to each round trip, in front of one of this server's URLs.
func (s *Server) Distant(location string, roundTrip time.Duration) *Link {
	address, err := url.Parse(location)
	s.must(err, nil)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err, nil)
	s.t.Cleanup(func() { listener.Close() })
	target := address.Host
	address.Host = listener.Addr().String()
	link := &Link{URL: address.String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", target)
			if err != nil {
				client.Close()
				continue
			}
			go delay(server, client, roundTrip/2)
			go delay(client, io.TeeReader(server, &readyCounter{link: link}), roundTrip/2)
		}
	}()
	return link
}

// delay passes bytes on late, but as fast as they come.
func delay(to io.WriteCloser, from io.Reader, by time.Duration) {
	type packet struct {
		bytes []byte
		due   time.Time
	}
	packets := make(chan packet, 1024)
	go func() {
		defer to.Close()
		for p := range packets {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.bytes) // the other direction sees the connection end
		}
	}()
	defer close(packets)
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		packets <- packet{append([]byte(nil), buffer[:n]...), time.Now().Add(by)}
	}
}

// readyCounter counts ReadyForQuery among a server's messages, each of which is a letter, a length and a body.
type readyCounter struct {
	link   *Link
	unread []byte
}

func (c *readyCounter) Write(bytes []byte) (int, error) {
	c.unread = append(c.unread, bytes...)
	for len(c.unread) >= 5 {
		size := 1 + int(binary.BigEndian.Uint32(c.unread[1:]))
		if size > len(c.unread) {
			break
		}
		if c.unread[0] == 'Z' && c.link.RoundTrips.Add(1) == c.link.cutAt.Load() {
			return 0, net.ErrClosed
		}
		c.unread = c.unread[size:]
	}
	return len(bytes), nil
}
