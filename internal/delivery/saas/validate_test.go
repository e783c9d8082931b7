package saas

import (
	"strings"
	"testing"
)

func TestRunNamesMustDiffer(t *testing.T) {
	name := "saas-" + strings.Repeat("x", 34)
	equal(t, RunName(name, "production-east-one"), name+"-production-east-")
	tree := readTree(t, files{
		"saas.yml":      saasFile(name, "", stage, "namespace: {$ref: /pipelines.yml}, ref: main"),
		"env-stage.yml": datafile(environmentSchema, "name: production-east-one"),
		"env-prod.yml":  datafile(environmentSchema, "name: production-east-two"),
	})
	mentions(t, Validate(tree, load(tree)).Errors(), "both shorten to the PipelineRun name "+name+"-production-east-")
}

func TestValidate(t *testing.T) {
	secretAt := func(allowed, path string) files {
		return shop("allowedSecretParameterPaths: ["+allowed+"]", stage+", "+strings.Replace(password, "shop/db", path, 1))
	}
	inEnv := func(body, fields string) files {
		return with(shop("", stage+", "+fields), "env-stage.yml", datafile(environmentSchema, "name: stage\n"+body))
	}
	role := func(path string) files {
		return with(shop("", stage), "role.yml", datafile(roleSchema, "name: r\nself_service: [{datafiles: [{$ref: "+path+"}]}]"))
	}
	publisher := stage + ", name: p, promotion: {publish: [ok]}"
	elsewhere := strings.Replace(saasFile("saas-b", "", publisher), "acme/shop", "acme/cart", 1)
	foreign := with(shop("validateTargetsInApp: true", stage), "cart.yml", datafile(appSchema, "name: cart"))
	foreign["stage.yml"] = strings.Replace(namespaceFile("n", "east", "stage"), "/app.yml", "/cart.yml", 1)

	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"valid":                   {shop("imagePatterns: [quay.io/acme/]", publisher, pinned+", promotion: {auto: true, subscribe: [ok]}"), ""},
		"secret below the path":   {secretAt("shop", "shop/db"), ""},
		"secret beside the path":  {secretAt("shop", "shop2/db"), "not at or below"},
		"path with a final slash": {secretAt("shop/", "shop/db"), ""},
		"secret with dots":        {secretAt("shop", "shop/../x"), `may not contain ".."`},
		"short timeout":           {shop("timeout: 59m", stage), "under the minimum"},
		"image on a pinned ref":   {shop("", pinned+", image: "+imageAPI), "images need a branch"},
		"images with a job":       {shop("", stage+", "+upstream+", images: ["+imageAPI+"]"), "both upstream and images"},
		"pinned job":              {shop("", pinned+", "+upstream), "upstream needs a branch"},
		"environment secret":      {inEnv(password, ""), "not at or below"},
		"same name":               {with(shop("", stage), "z.yml", saasFile("saas-shop", "", stage)), "has the same name"},
		"role":                    {role("/app.yml"), ""},
		"no role":                 {role("/saas.yml"), "no self-service role"},
		"unknown repository":      {files{"z.yml": elsewhere}, "in no app's codeComponents"},
		"unknown org":             {shop("imagePatterns: [quay.io/acne]", stage), `did you mean "acme"`},
		"auto on a branch":        {shop("", stage+", promotion: {auto: true}"), "needs a whole commit id"},
		"auto alone":              {shop("", pinned+", promotion: {auto: true}"), "needs subscribe"},
		"bad schedule":            {shop("", stage+", promotion: {schedule: daily}"), "promotion.schedule"},
		"no publisher":            {shop("", pinned+", promotion: {subscribe: [ok]}"), "no target publishes"},
		"other repository":        {with(shop("", pinned+", promotion: {subscribe: [ok]}"), "z.yml", elsewhere), "from another repository"},
		"published twice":         {shop("", publisher, publisher), "already published"},
		"stale data":              {shop("", pinned+", promotion: {auto: true, promotion_data: [{channel: old}]}"), "does not subscribe"},
		"image tag":               {shop("", pinned+", parameters: {IMAGE_TAG: a1b2c3d}"), "IMAGE_TAG repeats"},
		"recursive":               {inEnv("parameters: {X: y}", `parameters: {A: "x${A}"}`), "refers to itself"},
		"repeated value":          {inEnv("parameters: {D: a.example}", "parameters: {H: www.a.example}"), "write ${D}"},
		"image outside patterns":  {shop("imagePatterns: [quay.io/acme/web]", stage+", image: "+imageAPI), "starts with none of imagePatterns"},
		"pattern with a tag":      {shop("imagePatterns: ['quay.io/acme/api:']", stage+", image: "+imageAPI), ""},
		"image with a tag":        {shop("imagePatterns: [quay.io/acme/]", stage+", image: {org: {$ref: /acme.yml}, name: 'api:v1'}"), "is not an image's name"},
		"no channel":              {shop("use_channel_in_image_tag: true", stage), "needs the parameter CHANNEL"},
		"channel":                 {shop("use_channel_in_image_tag: true\nparameters: {CHANNEL: beta}", stage), ""},
		"no admin token":          {shop("clusterAdmin: true", stage), "there is no clusterAdminAutomationToken"},
		"negative soak":           {shop("", stage+", promotion: {soakDays: -1}"), "is negative"},
		"secret format":           {secretAt("shop", "shop/db, format: base46"), `did you mean "base64"`},
		"token without a field":   {shop("authentication: {code: {path: a}}", stage), "needs a field"},
		"slack without a channel": {shop("slack: {output: publish}", stage), "needs a workspace and a channel"},
		"repository over ssh":     {files{"z.yml": strings.Replace(elsewhere, "https://github.com/", "git@github.com:", 1)}, "must look like https://"},
		"foreign namespace":       {foreign, "belongs to app cart"},
	} {
		t.Run(name, func(t *testing.T) {
			tree := readTree(t, c.files)
			mentions(t, Validate(tree, load(tree)).Errors(), c.want)
		})
	}
}

func TestValidateWarnsOfAClusterWithoutAccess(t *testing.T) {
	tree := readTree(t, with(shop("", stage), "stage.yml", namespaceFile("n", "west", "stage")))
	problems := Validate(tree, load(tree))
	mentions(t, problems, "serverUrl must be")
	mentions(t, problems.Errors(), "")
}
