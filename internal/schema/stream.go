package schema

import (
	"math"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	kafka          = "stream.kafka."
	consumerPrefix = kafka + "consumer.prop."
	startKey       = consumerPrefix + "auto.offset.reset"

	// highestPartition is what the key index has room for beside a row's version.
	highestPartition = math.MaxUint16 - 1
)

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

// brokerSchemes may stand before an address. As in Kafka's client, security.protocol decides how to connect.
var brokerSchemes = []string{"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"}

// findStreamSettings returns the map of stream settings from either of its places. It is empty if there is none.
func findStreamSettings(root *document.Node) *document.Node {
	old := root.Get("tableIndexConfig").Get("streamConfigs")
	maps := root.Get("ingestionConfig").Get("streamIngestionConfig").Get("streamConfigMaps").Items()
	if len(maps) == 0 {
		return old
	}
	if !old.IsEmpty() {
		old.Failf("stream settings are also given at %s; keep one", maps[0].Path())
	}
	return maps[0]
}

func readStream(object *document.Node, upsert bool) (*Stream, Flush, error) {
	s := newSettings(object)
	flush := readFlush(s)
	if object.IsEmpty() {
		return nil, flush, s.err()
	}
	for _, r := range unsupportedInStream {
		for _, n := range object.Select(r.path) {
			r.check(s.fill(n))
		}
	}
	acceptStreamKeys(object)
	if bare := object.Get("auto.offset.reset"); bare.Exists() {
		bare.Warnf("has no effect; the start is set by %q", startKey)
	}
	topic := s.get(kafka + "topic.name").Required()
	stream := &Stream{
		Topic:           topic.Text(),
		Brokers:         readBrokers(s.get(kafka+"broker.list", "bootstrap.servers").Required()),
		Partitions:      readPartitions(s.get(kafka + "partition.ids")),
		Start:           readStart(s.get(startKey), upsert),
		ReadUncommitted: s.get(kafka+"isolation.level", "isolation.level").OneOf("read_committed", "read_uncommitted") == "read_uncommitted",

		PopulateMetadata:  s.get(kafka + "metadata.populate").Bool(false),
		StopOnDecodeError: s.get("stopOnDecodeError").Bool(false),
		ConfigKey:         object.Path(),
	}
	stream.Properties = s.known()
	if !topicName.MatchString(stream.Topic) {
		topic.Failf("%s is not the name of one Kafka topic: use letters, digits, '.', '_' and '-'", vector.Excerpt(stream.Topic))
	}
	return stream, flush, s.err()
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

func readBrokers(n *document.Node) (brokers []string) {
	for _, address := range splitList(n.Text()) {
		if scheme, rest, found := strings.Cut(address, "://"); found && slices.Contains(brokerSchemes, strings.ToUpper(scheme)) {
			address = rest
		}
		host, port, _ := net.SplitHostPort(address) // a mistake leaves both empty
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || host == "" {
			n.Failf("expected host:port or PLAINTEXT://host:port, separated by commas, found %s", vector.Excerpt(n.Text()))
		}
		brokers = append(brokers, address)
	}
	if len(brokers) == 0 {
		n.Failf("names no broker")
	}
	return brokers
}

func readPartitions(n *document.Node) (partitions []int32) {
	listed := make([]bool, highestPartition+1)
	for _, item := range splitList(n.Text()) {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.ParseUint(from, 10, 16)
		last, errLast := strconv.ParseUint(to, 10, 16)
		if errFirst != nil || errLast != nil || first > last || last > highestPartition {
			n.Failf("expected partitions from 0 to %d, such as 0,2,4-7, found %s", highestPartition, vector.Excerpt(n.Text()))
			return nil
		}
		for p := first; p <= last; p++ {
			if listed[p] {
				n.Failf("partition %d is listed twice", p)
				return nil
			}
			listed[p], partitions = true, append(partitions, int32(p))
		}
	}
	slices.Sort(partitions)
	return partitions
}

func readStart(n *document.Node, upsert bool) Start {
	switch {
	case n.IsEmpty():
		return Start{AtEnd: !upsert} // an upsert table that skipped the history would not equal its source
	case n.Is("smallest", "earliest"):
		return Start{}
	case n.Is("largest", "latest"):
		return Start{AtEnd: true}
	}
	if ago, ok := parsePeriod(n.Text()); ok {
		return Start{AtEnd: ago == 0, Ago: ago}
	}
	if at, err := vector.Parse(vector.Timestamp, n.Text()); err == nil {
		return Start{At: time.UnixMicro(at.Int).UTC()}
	}
	n.Failf("expected smallest, largest, a period such as 4h30m or a time such as 2024-03-09T07:05:00Z, found %s%s",
		vector.Excerpt(n.Text()), document.Hint(n.Text(), []string{"smallest", "largest", "earliest", "latest"}))
	return Start{}
}
