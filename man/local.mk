# systemd/local.mk has the rule that makes them.
nodist_man5_MANS = man/qwarden.yaml.5
nodist_man8_MANS = man/qwardend.8
EXTRA_DIST += man/qwarden.yaml.5.in man/qwardend.8.in
