package compat

import "slices"

// option is a flag of qontract-reconcile. drover's has the same name, unless it is ignored.
type option struct {
	name, variable string
	// off makes it a switch, and is the name of the opposite one, or "-" if there is none.
	off string
	// opposed is set where drover has the opposite switch too.
	opposed bool
	ignored bool
	// writes is set where only a command that writes takes it.
	writes bool
}

type integration struct {
	name string
	// service is the flags of drover run, and command any other command. With neither, there is only the note.
	service, command []string
	note             string
	// planned is set for a command that has plan and apply.
	planned bool
	sharded bool
	// lenient is set where an error in some organizations is no failure.
	lenient bool
	options []option
}

// roleJob is the flags that count only all together. The last is optional.
func roleJob() []option {
	return []option{
		{name: "job-controller-cluster", variable: "JOB_CONTROLLER_CLUSTER"}, {name: "job-controller-namespace", variable: "JOB_CONTROLLER_NAMESPACE"},
		{name: "rosa-job-service-account", variable: "ROSA_JOB_SERVICE_ACCOUNT"}, {name: "rosa-role", variable: "ROSA_ROLE"},
		{name: "rosa-job-image", variable: "ROSA_JOB_IMAGE"},
	}
}

func integrations() []integration {
	orgs, pool := []option{{name: "org-id"}, {name: "exclude-org-id"}}, option{name: "thread-pool-size", ignored: true}
	upgrades := func(kind string) []string { return []string{"--jobs=upgrades", "--rollout=" + kind} }
	all := []integration{
		{name: "advanced-upgrade-scheduler", service: upgrades("labels"), lenient: true, options: slices.Concat(
			[]option{{name: "ocm-env", variable: "AUS_OCM_ENV"}, {name: "ignore-sts-clusters", off: "-"}}, orgs, roleJob())},
		{name: "ocm-upgrade-scheduler-org", service: upgrades("file"), options: orgs},
		{name: "ocm-addons-upgrade-scheduler-org", service: upgrades("addons"), options: append([]option{{name: "ocm-env", variable: "OCM_ENV"}}, orgs...)},
		{name: "version-gate-approver", note: "there is nothing to do: the upgrade schedulers now agree to version gates themselves", options: roleJob()},
		{name: "ocm-labels", service: []string{"--jobs=labels", "--only=sync", "--prune"}, options: []option{
			{name: "managed-label-prefixes", variable: "OL_MANAGED_LABEL_PREFIXES"}, {name: "ignored-label-prefixes", variable: "OL_IGNORED_LABEL_PREFIXES"},
		}},
		{name: "fleet-labeler", service: []string{"--jobs=labels", "--only=fleet"}},
		{name: "ocm-upgrade-scheduler-org-updater", service: []string{"--jobs=labels", "--only=defaults"}, options: []option{{name: "gitlab-project-id", ignored: true}}},
		{name: "openshift-upgrade-watcher", service: []string{"--jobs=announcements"}, options: []option{pool, {name: "internal", off: "external", opposed: true}}},
		{name: "saas-file-validator", command: []string{"validate", "--files=saas"}},
		{name: "openshift-saas-deploy", command: []string{"deploy"}, planned: true, options: []option{
			{name: "saas-file-name"}, {name: "env-name"}, {name: "thread-pool-size"}, {name: "io-dir", writes: true},
			{name: "trigger-integration", writes: true}, {name: "trigger-reason", writes: true},
			{name: "pipelinerun-name", writes: true}, {name: "grafana-saas-deploy-url", writes: true},
		}},
		{name: "saas-auto-promotions-manager", service: []string{"--jobs=promotions"}, options: []option{{name: "env-name"}, {name: "app-name"}, pool}},
	}
	for _, trigger := range []string{"configs", "images", "moving-commits", "upstream-jobs"} {
		all = append(all, integration{
			name: "openshift-saas-deploy-trigger-" + trigger, service: []string{"--jobs=triggers", "--trigger=" + trigger}, sharded: true,
			options: []option{pool, {name: "internal", off: "external", opposed: true}, {name: "include-trigger-trace", off: "no-include-trigger-trace"}},
		})
	}
	return all
}

// globals come before the integration's name. drover always pins the bundle, runs in full, and asks for no integration file.
func globals() []option {
	return []option{
		{name: "config", variable: "QONTRACT_CONFIG"}, {name: "dry-run", off: "no-dry-run", variable: "DROVER_DRY_RUN"}, {name: "log-level", variable: "LOG_LEVEL"},
		{name: "early-exit-compare-sha", ignored: true}, {name: "check-only-affected-shards", off: "-", ignored: true},
		{name: "validate-schemas", off: "no-validate-schemas", ignored: true}, {name: "dump-schemas", ignored: true},
		{name: "gql-sha-url", off: "no-gql-sha-url", ignored: true}, {name: "gql-url-print", off: "no-gql-url-print", ignored: true},
	}
}
