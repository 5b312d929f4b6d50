package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/schema"
)

// Any broker can describe a topic, and franz-go has them take turns, whatever state they are in. So up to three are
// asked: the next when one has failed, is doubted, or has been silent for a while.
const (
	opinions         = 3
	nextOpinionAfter = 250 * time.Millisecond
)

type opinion struct {
	response *kmsg.MetadataResponse
	err      error
}

// metadata describes the given topics, or with nil all of them. A response that is doubted, which with a nil function
// none is, is returned only if no other comes soon.
func (c *cluster) metadata(ctx context.Context, topics []kmsg.MetadataRequestTopic, doubted func(*kmsg.MetadataResponse) bool) (*kmsg.MetadataResponse, error) {
	var best opinion
	given, first := make(chan opinion, opinions), rand.IntN(math.MaxInt16)
	for asked, heard := 0, 0; heard < opinions && ctx.Err() == nil; {
		if asked < opinions {
			var to kmsg.Requestor = c.client // which learns the brokers' addresses only from its own requests
			if brokers := c.client.DiscoveredBrokers(); asked > 0 && len(brokers) > 0 {
				to = brokers[(first+asked)%len(brokers)]
			}
			asked++
			go func() { given <- c.opinionOf(to, topics) }()
		}
		select {
		case o := <-given:
			if o.err == nil && (doubted == nil || !doubted(o.response)) {
				return o.response, nil
			}
			heard, best = heard+1, opinion{cmp.Or(best.response, o.response), cmp.Or(best.err, o.err)}
		case <-time.After(nextOpinionAfter):
			if asked == opinions && best.response != nil {
				return best.response, nil
			}
		case <-ctx.Done():
		}
	}
	if best.response != nil && ctx.Err() == nil {
		return best.response, nil
	}
	return nil, c.unreachable(cmp.Or(best.err, ctx.Err()))
}

// opinionOf goes on when nobody waits for it any more, since cancelling it would close a connection that others share.
// It ends with the client at the latest.
func (c *cluster) opinionOf(broker kmsg.Requestor, topics []kmsg.MetadataRequestTopic) opinion {
	ctx, cancel := context.WithTimeout(c.client.Context(), requestTimeout)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = topics
	response, err := request.RequestWith(ctx, broker)
	if err == nil && len(response.Topics) < len(topics) {
		err = errors.New("its answer leaves the topic out")
	}
	if err != nil {
		return opinion{err: err}
	}
	return opinion{response: response}
}

func (c *cluster) unreachable(cause error) error {
	return fmt.Errorf("cannot reach Kafka at %s: %w", strings.Join(c.stream.Brokers, ","), c.explain(cause))
}

// Topics returns the names of the topics that a stream's settings let it see, sorted.
func Topics(ctx context.Context, stream *schema.Stream, o Options) ([]string, error) {
	c, err := connect(stream, o, "gamay")
	if err != nil {
		return nil, err
	}
	defer c.client.Close()
	response, err := c.metadata(ctx, nil, nil)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, topic := range response.Topics {
		if topic.Topic != nil {
			names = append(names, *topic.Topic)
		}
	}
	slices.Sort(names)
	return names, nil
}
