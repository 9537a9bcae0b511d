apiVersion: cli.kyverno.io/v1alpha1
kind: UserInfo
userInfo: {username: infrastructure-user, groups: [infrastructure-team]}
