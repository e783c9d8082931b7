package rolejob

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"drover/internal/lib/version"
	"drover/internal/upgrade/provider/ocm"
)

const (
	labelOrg = "drover/role-job-org"

	noteCluster = "drover/cluster-id"
	noteVersion = "drover/version"
	noteStarted = "drover/started"
	noteSecret  = "drover/token-secret"

	tokenKey       = "OCM_TOKEN"
	awsCredentials = "/.config/aws-credentials"
)

var iamRoleARN = regexp.MustCompile(`^arn:(aws[a-z-]*):iam::(\d{12}):role/`)

// jobName depends on the work alone, so that changed settings cannot start a second Job beside a running one.
func jobName(req ocm.RoleRequest) string {
	return "rosa-cli-" + digest(req.OrgID, req.Cluster.ID, req.Version.String())
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:5])
}

// orgLabel is the id itself wherever a label can hold it.
func orgLabel(id string) string {
	if len(validation.IsValidLabelValue(id)) > 0 {
		return digest(id)
	}
	return id
}

// newJob describes the Job for a request. It reads the OCM token from the named Secret.
func (s Settings) newJob(req ocm.RoleRequest, secretName string, deadline time.Duration) (*job, error) {
	c := req.Cluster
	arn := iamRoleARN.FindStringSubmatch(c.RoleARN)
	switch {
	case arn == nil:
		return nil, fmt.Errorf("the cluster's role ARN %q names no AWS account", c.RoleARN)
	case c.Region == "":
		return nil, fmt.Errorf("OCM gives no region for cluster %s", c.Name)
	case !slices.Contains(c.AvailableUpgrades, req.Version.String()):
		// With no upgrade available, rosa reports success without touching a role.
		return nil, fmt.Errorf("OCM does not offer %s to cluster %s, so rosa would not upgrade its roles", req.Version, c.Name)
	}
	partition, account := arn[1], arn[2]
	meta := metav1.ObjectMeta{
		Labels: map[string]string{labelOrg: orgLabel(req.OrgID), "app.kubernetes.io/managed-by": "drover"},
		Annotations: map[string]string{
			"qontract.rosa.aws_account_id": account, "qontract.rosa.aws_region": c.Region, "qontract.rosa.ocm_org_id": req.OrgID,
			noteCluster: c.ID, noteVersion: req.Version.String(), noteStarted: req.Now.UTC().Format(time.RFC3339), noteSecret: secretName,
		},
	}
	j := &job{
		TypeMeta:   metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"},
		ObjectMeta: meta,
		Spec:       jobSpec{BackoffLimit: 1, Deadline: int64(deadline.Seconds()), TTL: 3600},
	}
	j.Name = jobName(req)
	j.Spec.Template.Metadata = meta
	j.Spec.Template.Spec = s.pod(req, secretName, fmt.Sprintf("arn:%s:iam::%s:role/%s", partition, account, s.Role))
	return j, nil
}

func (s Settings) pod(req ocm.RoleRequest, secretName, roleARN string) podSpec {
	image := cmp.Or(s.Image, DefaultImage)
	work := mount{Name: "work", Path: "/.config"}
	identity := mount{Name: "identity", Path: "/var/run/secrets/openshift/serviceaccount", ReadOnly: true}
	env := []envVar{
		// rosa keeps its login under $HOME/.config, which must be the shared volume whatever the image's user.
		{Name: "HOME", Value: "/"},
		{Name: "AWS_SHARED_CREDENTIALS_FILE", Value: awsCredentials},
		{Name: "AWS_REGION", Value: literal(req.Cluster.Region)},
		{Name: tokenKey, From: envSource{secretKey{Name: secretName, Key: tokenKey}}},
	}
	profile := "[default]\nsource_profile = jump-role\nrole_arn = " + roleARN + "\nrole_session_name = rosa-automation"
	return podSpec{
		RestartPolicy:  "Never",
		ServiceAccount: s.ServiceAccount,
		InitContainers: []container{{
			// The script is fixed; all that varies is an argument.
			Name: "aws-profile", Image: image,
			Command: []string{"/bin/sh", "-ec", `cat "$1" >"$2"; printf '\n%s\n' "$3" >>"$2"`, "sh", "/jump-role/credentials", awsCredentials, profile},
			Mounts:  []mount{work, {Name: "jump-role", Path: "/jump-role", ReadOnly: true}},
		}, {
			// Without --url, rosa logs in to production.
			Name: "rosa-login", Image: image, Env: env,
			Command: []string{"rosa", "login", "--url=" + literal(req.OCMURL)},
			Mounts:  []mount{work, identity},
		}},
		Containers: []container{{
			Name: "rosa-cli", Image: image, Env: env,
			Command: upgradeCommand(req),
			Mounts:  []mount{work, {Name: work.Name, Path: "/.aws"}, identity},
		}},
		Volumes: []volume{
			{Name: work.Name, EmptyDir: emptyDir{SizeLimit: "10Mi"}},
			{Name: "jump-role", Secret: secretVolume{Name: "rosa-automation-sts-iam"}},
			{Name: identity.Name, Projected: projectedVolume{Sources: []projection{{projectedToken{Audience: "openshift", Seconds: 3600, Path: "token"}}}}},
		},
	}
}

func upgradeCommand(req ocm.RoleRequest) []string {
	c, minor := req.Cluster, req.Version.Minor().String()
	command := []string{
		"rosa", "upgrade", "roles", "--cluster=" + literal(c.ID),
		"--cluster-version=" + req.Version.String(), "--policy-version=" + minor, "--mode=auto", "--yes",
	}
	// rosa looks the policy version up in stable. Listing another group needs a right that the
	// account may lack, so name it only for a new minor, in a group that runs ahead of stable.
	current, _ := version.Parse(c.Version) // One that cannot be read makes every minor new.
	newMinor := current.Minor() != req.Version.Minor()
	if newMinor && !slices.Contains([]string{"", "stable", "eus"}, c.ChannelGroup) {
		command = append(command, "--channel-group="+literal(c.ChannelGroup))
	}
	return command
}

// literal keeps the kubelet from expanding $(NAME) in a command or a variable.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// newSecret holds the token for a Job that exists. The Job owns it, so it goes when the Job does.
func newSecret(j *job, token string) *secretObject {
	return &secretObject{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{
			Name: j.Annotations[noteSecret], Labels: j.Labels,
			OwnerReferences: []metav1.OwnerReference{{APIVersion: j.APIVersion, Kind: j.Kind, Name: j.Name, UID: j.UID}},
		},
		Immutable: true,
		Data:      map[string][]byte{tokenKey: []byte(token)},
	}
}
