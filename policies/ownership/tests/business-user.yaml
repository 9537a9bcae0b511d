apiVersion: cli.kyverno.io/v1alpha1
kind: UserInfo
userInfo: {username: business-user, groups: [product-teams]}
