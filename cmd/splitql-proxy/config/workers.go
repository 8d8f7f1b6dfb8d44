package config

// Workers says where fragments are sent.
type Workers struct {
	URLs           []string `toml:"urls"`
	CA             string   `toml:"ca"`
	AllowPlaintext bool     `toml:"allow_plaintext"`
	FanOut         int      `toml:"fan_out"`
	MinRows        int      `toml:"min_rows"`
	Timeout        Duration `toml:"timeout"`
	Staging        string   `toml:"staging"`
}

func (c *checker) checkWorkers(workers *Workers) {
	if workers.CA != "" {
		c.resolve("workers.ca", &workers.CA)
	}
	c.checkCount("workers.fan_out", workers.FanOut)
	c.checkCount("workers.min_rows", workers.MinRows)
	c.checkDuration("workers.timeout", workers.Timeout)
}
