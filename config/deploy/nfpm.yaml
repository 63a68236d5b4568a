# The .deb and the .rpm. The script "package" gives this to nfpm, in the directory that becomes the .tar.gz.
name: connect-filelog
version: ${VERSION}
arch: ${GOARCH}
platform: linux
section: admin
maintainer: connect-filelog <https://github.com/connectfilelog/connect-filelog>
homepage: https://github.com/connectfilelog/connect-filelog
license: MIT
description: |-
  Follows log files through rotation, restarts and crashes
  An offset is recorded only after the output has acknowledged the data before it.
recommends: [ ca-certificates ]
# systemd makes /var/lib/connect-filelog. It is in no package, so no upgrade or removal touches the offsets.
contents:
  - { src: connect-filelog, dst: /usr/bin/connect-filelog }
  - { src: config/deploy/connect-filelog.service, dst: /usr/lib/systemd/system/connect-filelog.service }
  - { dst: /etc/connect-filelog, type: dir }
  - { src: config/deploy/config.yaml, dst: /etc/connect-filelog/config.yaml, type: config|noreplace }
  - { src: README.md, dst: /usr/share/doc/connect-filelog/README.md }
  - { src: LICENSE, dst: /usr/share/doc/connect-filelog/LICENSE }
  - { src: THIRD-PARTY-LICENSES, dst: /usr/share/doc/connect-filelog/THIRD-PARTY-LICENSES }
  - { src: docs, dst: /usr/share/doc/connect-filelog/docs, type: tree }
  - { src: config, dst: /usr/share/doc/connect-filelog/config, type: tree }
scripts:
  postinstall: config/deploy/after-install
  preremove: config/deploy/before-remove
