package cluster

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/test/internal/stack"
)

const (
	chart   = "../../deploy/helm/gamay"
	example = "--values=../../deploy/helm/example-values.yaml"
	least   = "--set=image.repository=gamay,image.tag=test,etcd.endpoints={http://etcd:2379},deepStore.url=s3://bucket,insecureNoAuth=true"
)

func helm(t *testing.T, args ...string) (string, error) {
	binary, err := stack.Locate("helm", tools+"/bin")
	must(t, err)
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Env = []string{"HOME=" + t.TempDir()} // so that it knows of no Kubernetes
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func TestTheChartPassesLint(t *testing.T) {
	for _, args := range [][]string{{}, {"--strict", example}, {"--strict", least}} {
		if output, err := helm(t, append([]string{"lint", chart}, args...)...); err != nil {
			t.Errorf("%q: %v\n%s", args, err, output)
		}
	}
}

func TestTheBinaryTakesEveryFlagOfTheChart(t *testing.T) {
	parse := func(flags ...string) ([]byte, error) { // help comes only after all flags and their values have been read
		return exec.CommandContext(t.Context(), "../../bin/gamay", append(append([]string{"serve"}, flags...), "--help")...).CombinedOutput()
	}
	if _, err := parse("--no-such-flag"); err == nil {
		t.Fatal("an unknown flag passes")
	}
	rendered := ""
	for _, values := range []string{example, least} {
		output, err := helm(t, "template", "shop", chart, values)
		pods := strings.Split(output, "- serve\n")[1:]
		if rendered += output; err != nil || len(pods) != 2 {
			t.Fatalf("%v\n%s", err, output)
		}
		for _, pod := range pods {
			var flags []string
			for _, match := range regexp.MustCompile(`- "(--.*)"`).FindAllStringSubmatch(pod, -1) {
				flags = append(flags, strings.ReplaceAll(match[1], "$(POD_NAME)", "shop-gamay-server-0"))
			}
			if said, err := parse(flags...); err != nil {
				t.Errorf("%q: %s", flags, said)
			}
			for _, match := range regexp.MustCompile(`/secrets/([\w-]+)/`).FindAllStringSubmatch(pod, -1) {
				if !strings.Contains(pod, "mountPath: /secrets/"+match[1]+",") || !strings.Contains(pod, "{name: "+match[1]+", secret:") {
					t.Errorf("%s is used and not mounted", match[0])
				}
			}
		}
	}
	templates, err := exec.CommandContext(t.Context(), "grep", "-rhoE", `"--[a-z-]+`, chart+"/templates").Output()
	must(t, err)
	for flag := range strings.FieldsSeq(string(templates)) {
		if !strings.Contains(rendered, flag+"=") && !strings.Contains(rendered, flag+`"`) {
			t.Errorf("no values of this test lead to %s", flag[1:])
		}
	}
}

func TestTheChartNamesWhatIsWrongWithItsValues(t *testing.T) {
	for change, want := range map[string]string{
		"deepStore.url=":       "deepStore.url is required",
		"deepStore.url=bucket": "deepStore/url",
		"insecureNoAuth=false": "api.credentialsSecret is required",
		"peers.mutualTLS=true": "needs peers.tlsSecret",
		"etcd.user=gamay":      "go together",
		"servers.replica=5":    "'replica' not allowed",
		"leaseTime=10":         "leaseTime",
	} {
		if output, err := helm(t, "template", chart, least, "--set="+change); err == nil || !strings.Contains(output, want) {
			t.Errorf("%s gives %v: %.400s", change, err, output)
		}
	}
}
