apiVersion: cli.kyverno.io/v1alpha1
kind: UserInfo
userInfo: {username: core-user, groups: [cluster-admins]}
