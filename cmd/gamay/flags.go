package main

import (
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	sizes "github.com/docker/go-units"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gamay-db/gamay/internal/suggest"
)

// readEnvironment gives each flag that is not on the command line the value of its variable, if that is not empty.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "GAMAY_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(name)
		// Images often carry a GAMAY_VERSION, which is not meant for --version.
		if flag.Changed || value == "" || len(flag.Annotations[cobra.FlagSetByCobraAnnotation]) > 0 {
			return
		}
		if cause := flag.Value.Set(value); cause != nil {
			err = errors.Join(err, fmt.Errorf("invalid value %q in %s: %w", value, name, cause))
		}
	})
	return err
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if unknown.GetSpecifiedShortnames() != "" { // what follows the letter may be a password
			return fmt.Errorf("unknown flag: -%s; see %s --help", printable(unknown.GetSpecifiedName()), cmd.CommandPath())
		}
		if strings.ContainsAny(unknown.GetSpecifiedName(), " \n") {
			return errors.New("an argument starts with --, as a flag does; put it last, after a -- of its own")
		}
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		if hint := suggest.Hint("--"+unknown.GetSpecifiedName(), names); hint != "" {
			return fmt.Errorf("%w; %s", err, hint)
		}
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// A size is a positive number of bytes. As in Pinot's configs, K, M and G are powers of 1024 however they are spelled.
type size int64

func (s *size) Type() string { return "size" }

func (s *size) String() string {
	if *s == 0 {
		return ""
	}
	return sizes.BytesSize(float64(*s))
}

func (s *size) Set(text string) error {
	bytes, err := sizes.RAMInBytes(text)
	if err != nil || bytes < 1 || bytes > sizes.PiB {
		return errors.New("expected a positive size such as 65536, 512KiB, 64MiB or 1.5GiB")
	}
	*s = size(bytes)
	return nil
}

// A count is a positive whole number with an upper bound.
type count struct{ value, most int }

func (c *count) Type() string   { return "number" }
func (c *count) String() string { return strconv.Itoa(c.value) }

func (c *count) Set(text string) error {
	value, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
	if err != nil || value < 1 || value > c.most {
		return fmt.Errorf("expected a whole number from 1 to %d", c.most)
	}
	c.value = value
	return nil
}

// rowCount and nesting return a count with its default. Nesting is followed by recursion, so a stack must hold it.
func rowCount(fallback int) count { return count{fallback, math.MaxInt32} }
func nesting(fallback int) count  { return count{fallback, 10_000} }

// A period is a positive duration.
type period time.Duration

func (p *period) Type() string   { return "duration" }
func (p *period) String() string { return time.Duration(*p).String() }

func (p *period) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return errors.New("expected a positive duration such as 500ms, 10s or 2m")
	}
	*p = period(duration)
	return nil
}

// An addressMap holds pairs FROM=TO of host:port, separated by commas or given in several flags.
type addressMap map[string]string

func (m *addressMap) Type() string { return "from=to" }

func (m *addressMap) String() string {
	var pairs []string
	for from, to := range *m {
		pairs = append(pairs, from+"="+to)
	}
	slices.Sort(pairs)
	return strings.Join(pairs, ",")
}

func (m *addressMap) Set(text string) error {
	if *m == nil {
		*m = addressMap{}
	}
	for pair := range strings.SplitSeq(strings.ReplaceAll(text, " ", ""), ",") {
		from, to, _ := strings.Cut(pair, "=")
		if !isAddress(from) || !isAddress(to) {
			return errors.New("expected pairs of host:port such as kafka:9092=localhost:29092, separated by commas")
		}
		if earlier, taken := (*m)[from]; taken && earlier != to {
			return fmt.Errorf("%s is already rewritten to %s", from, earlier)
		}
		(*m)[from] = to
	}
	return nil
}

func isAddress(text string) bool {
	host, port, _ := net.SplitHostPort(text) // a mistake leaves both empty
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && number > 0 && host != ""
}
