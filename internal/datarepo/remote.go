package datarepo

import "net/url"

func newRemote(*url.URL, Options) Repo { panic("datarepo: no forge is built in") }
