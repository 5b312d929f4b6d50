package peer

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"time"
)

// Version is that of the protocol. It rises with any change that a member of the release before would misread.
const Version = 1

// Heartbeat is how often a server shows that it is still working on a call.
const Heartbeat = 100 * time.Millisecond

// The headers of every call.
const (
	versionHeader = "gamay-protocol"
	memberHeader  = "gamay-member"
	secretHeader  = "gamay-secret-bin"
)

const (
	// maxRequestBytes leaves room for the small sides of joins, which travel in a fragment.
	maxRequestBytes = 256 << 20
	// maxAnswerBytes is for one row, such as the state of a distinct count. Record batches end at about a megabyte.
	maxAnswerBytes = math.MaxInt32
	// Fixed windows spare each small answer the ping with which gRPC would size them.
	streamWindow     = 4 << 20
	connectionWindow = 16 << 20
	// pingEvery is the least that gRPC allows.
	pingEvery    = 10 * time.Second
	pingPatience = 5 * time.Second
)

// An outcome is the first message of an answer that is no heartbeat. In a DoGet, the part follows it.
type outcome struct {
	Failure   *failure   `json:"failure,omitempty"`
	Positions []Position `json:"positions,omitempty"`
	Reply     Reply      `json:"reply,omitzero"`
}

// A ticket is the length of the targets' JSON in four bytes, that JSON, and the fragment.
func makeTicket(targets []Target, fragment []byte) ([]byte, error) {
	text, err := json.Marshal(targets)
	ticket := binary.LittleEndian.AppendUint32(make([]byte, 0, 4+len(text)+len(fragment)), uint32(len(text)))
	return append(append(ticket, text...), fragment...), err
}

func readTicket(ticket []byte) (targets []Target, fragment []byte, err error) {
	if len(ticket) < 4 || uint64(binary.LittleEndian.Uint32(ticket)) > uint64(len(ticket)-4) {
		return nil, nil, errors.New("the ticket is cut short")
	}
	end := 4 + int(binary.LittleEndian.Uint32(ticket))
	err = json.Unmarshal(ticket[4:end], &targets)
	return targets, ticket[end:], err
}
